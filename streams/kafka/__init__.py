"""The pipeline on Faust and Kafka, with Redis as its view."""
