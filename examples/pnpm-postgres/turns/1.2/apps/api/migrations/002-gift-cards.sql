create table gift_cards (code text primary key, balance_cents integer not null check (balance_cents >= 0));
alter table orders add column card text references gift_cards;
