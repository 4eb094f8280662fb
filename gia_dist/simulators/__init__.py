"""Running a user's simulator: which shards it plays, and the processes that play them."""
