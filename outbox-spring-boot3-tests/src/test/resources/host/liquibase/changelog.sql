--liquibase formatted sql
--changeset host:1
CREATE TABLE customer (name varchar(100));
