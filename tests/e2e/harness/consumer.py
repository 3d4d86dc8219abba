"""A program: reads a topic in a group, prints "read OFFSET" for each record, and commits it.

Arguments: bootstrap servers, group, topic, and how many records to read before it ends.
"""

import sys

from confluent_kafka import Consumer

if __name__ == "__main__":
    servers, group, topic, count = sys.argv[1:]
    settings = {"group.id": group, "auto.offset.reset": "earliest", "enable.auto.commit": False}
    consumer = Consumer(settings | {"bootstrap.servers": servers})
    consumer.subscribe([topic])
    left = int(count)
    while left:
        message = consumer.poll(1)
        if message is not None and not message.error():
            print("read", message.offset(), file=sys.stderr, flush=True)
            consumer.commit(message, asynchronous=False)
            left -= 1
    consumer.close()
