qg_part(contract USES model)
