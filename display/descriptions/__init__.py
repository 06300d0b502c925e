"""What `optaxon inspect` says of each kind of file."""
