-- A help desk that three companies share. All of it is invented, and dated back from the day it is loaded.

CREATE TABLE customers (
    id         integer PRIMARY KEY,
    tenant_id  text NOT NULL,
    name       text NOT NULL,
    country    text NOT NULL,
    plan       text NOT NULL,
    phone      text NOT NULL,
    tax_number text NOT NULL,
    deleted_at timestamptz
);
COMMENT ON COLUMN customers.plan IS '''starter'', ''team'' or ''enterprise''';

CREATE TABLE tickets (
    id           integer PRIMARY KEY,
    tenant_id    text NOT NULL,
    access_group text NOT NULL,
    customer_id  integer NOT NULL REFERENCES customers,
    subject      text NOT NULL,
    category     text NOT NULL,
    status       text NOT NULL,
    priority     text NOT NULL,
    created_on   date NOT NULL
);
COMMENT ON COLUMN tickets.status IS '''open'', ''waiting'' or ''closed''';
COMMENT ON COLUMN tickets.priority IS '''low'', ''normal'' or ''urgent''';

-- No tenant column: a reply belongs to whoever may see its ticket.
CREATE TABLE replies (
    id        integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    ticket_id integer NOT NULL REFERENCES tickets,
    agent     text NOT NULL,
    minutes   integer NOT NULL
);
COMMENT ON COLUMN replies.minutes IS 'time spent';

CREATE TABLE invoices (
    id          integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    tenant_id   text NOT NULL,
    customer_id integer NOT NULL REFERENCES customers,
    amount      numeric(10, 2) NOT NULL,
    issued_on   date NOT NULL,
    paid        boolean NOT NULL
);

CREATE TABLE articles (
    id           integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    tenant_id    text NOT NULL,
    access_group text NOT NULL,
    title        text NOT NULL,
    body         text NOT NULL,
    search       tsvector GENERATED ALWAYS AS
        (setweight(to_tsvector('english', title), 'A') || to_tsvector('english', body)) STORED
);

CREATE INDEX ON customers (tenant_id);
CREATE INDEX ON tickets (tenant_id, created_on);
CREATE INDEX ON replies (ticket_id);
CREATE INDEX ON invoices (tenant_id);
CREATE INDEX ON articles (tenant_id);
CREATE INDEX ON articles USING gin (search);
