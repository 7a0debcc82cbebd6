qg_part(mcp USES ask search)
