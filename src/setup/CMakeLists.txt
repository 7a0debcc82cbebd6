qg_part(setup USES engine)
qg_embed_query(setup survey)
