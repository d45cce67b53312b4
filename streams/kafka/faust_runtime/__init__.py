"""What replaces Faust's defaults, which lose messages. A feature never has to change this."""
