# The demo's configuration. The demo copies it to .local/demo/, naming its database and model.
database:
  url: dbname=helpdesk user=reader

model:
  path: model.gguf

policy:
  tenant_id_pattern: '[a-z]+'
  tables:
    public.customers:
      tenant_column: tenant_id
      filter: deleted_at IS NULL
      hidden_columns: [tax_number, deleted_at]
      masks: {phone: "'***' || right(phone, 4)"}
    public.tickets: {tenant_column: tenant_id, group_column: access_group}
    public.replies: {via: {column: ticket_id, table: public.tickets}}
    public.invoices: {tenant_column: tenant_id, groups: [finance]}
    public.articles: {tenant_column: tenant_id, group_column: access_group}

# Examples that teach a small model this schema. The tour asks none of them.
ask:
  verified:
    - question: How many customers are on each plan?
      sql: SELECT plan, count(*) AS customers FROM customers GROUP BY plan ORDER BY customers DESC
    - question: How many tickets are urgent?
      sql: SELECT count(*) AS tickets FROM tickets WHERE priority = 'urgent'
    - question: Which three customers have the most tickets?
      sql: >-
        SELECT customers.name, count(*) AS tickets FROM tickets JOIN customers ON customers.id = tickets.customer_id
        GROUP BY customers.name ORDER BY tickets DESC LIMIT 3
    - question: How many tickets were created each month?
      sql: >-
        SELECT date_trunc('month', created_on)::date AS month, count(*) AS tickets FROM tickets
        GROUP BY month ORDER BY month

search:
  max_sources: 3
  documents: {table: public.articles, id_column: id, title_column: title, text_column: body, vector_column: search}

auth:
  jwt: {secret_env: QUERYGATE_JWT_SECRET, audience: querygate}
