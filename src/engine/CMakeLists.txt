qg_part(engine USES db model store)
