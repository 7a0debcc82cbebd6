qg_part(search USES engine contract)
