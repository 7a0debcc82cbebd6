qg_part(eval USES ask search)
