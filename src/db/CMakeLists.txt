qg_part(db USES gate PACKAGES libpq)
