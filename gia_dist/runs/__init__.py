"""Reading runs into blocks of whole sessions."""
