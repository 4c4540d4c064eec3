CREATE TABLE customer (name varchar(100));
