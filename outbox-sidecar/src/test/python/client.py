"""A producer and a consumer that know nothing of the library.

client.py insert EXCHANGE ROUTING_KEY   inserts a row for each line "id base64" of standard input
client.py receive QUEUE COUNT           prints a line "id base64 traceparent" for each message
"""

import base64
import json
import os
import sys

import pika
import psycopg2

TRACEPARENT = "00-11111111111111111111111111111111-2222222222222222-01"


def insert(exchange, routing_key):
    database = psycopg2.connect(
        os.environ["OUTBOX_JDBC_URL"].removeprefix("jdbc:"),
        user=os.environ["OUTBOX_JDBC_USER"],
        password=os.environ["OUTBOX_JDBC_PASSWORD"],
    )
    with database, database.cursor() as cursor:
        for line in sys.stdin:
            message_id, payload = line.rstrip("\n").split(" ")
            cursor.execute(
                "INSERT INTO outbox_message (exchange, routing_key, payload, message_id, headers)"
                " VALUES (%s, %s, %s, %s, %s)",
                (exchange, routing_key, base64.b64decode(payload), message_id, json.dumps({"traceparent": TRACEPARENT})),
            )


def receive(queue, count):
    with pika.BlockingConnection(pika.URLParameters(os.environ["OUTBOX_AMQP_URI"])) as broker:
        channel = broker.channel()
        for _, (method, properties, body) in zip(range(int(count)), channel.consume(queue, inactivity_timeout=60)):
            if method is None:
                sys.exit("No message came")
            print(properties.message_id, base64.b64encode(body).decode(), properties.headers["traceparent"])
            channel.basic_ack(method.delivery_tag)


{"insert": insert, "receive": receive}[sys.argv[1]](*sys.argv[2:])
