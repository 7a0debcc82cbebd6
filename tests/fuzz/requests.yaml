# For requests.c. The policy section only makes MCP's tools exist; no database is opened.
policy: {tables: {}}
auth:
  jwt: {secret_env: FUZZ_SECRET, audience: querygate, groups_claim: realm.groups}
