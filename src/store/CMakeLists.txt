qg_part(store USES base db PACKAGES sqlite3 libpq)
