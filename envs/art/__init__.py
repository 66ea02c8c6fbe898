"""What the games' drawings share. Nothing imports it until a picture is asked for."""
