qg_part(store USES db PACKAGES sqlite3)
