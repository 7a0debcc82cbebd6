qg_part(ask USES engine contract)
