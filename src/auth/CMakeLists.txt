qg_part(auth USES store PACKAGES cjose libcrypto)
