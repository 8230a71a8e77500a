-- A copy of the live schema with a row in it, which every new migration is tried on.
create table migrations (name text primary key);
insert into migrations values ('001-orders.sql');
create table orders (id serial primary key, total_cents integer not null);
insert into orders (total_cents) values (1200);
