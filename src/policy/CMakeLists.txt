qg_part(policy USES base)
qg_embed_query(policy snapshot)
