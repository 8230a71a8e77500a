create table orders (id serial primary key, total_cents integer not null);
