qg_part(setup USES engine)
