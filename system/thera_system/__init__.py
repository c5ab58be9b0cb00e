"""What the server and the clients both need of the machine. It imports nothing of Thera's."""
