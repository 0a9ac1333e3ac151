"""The `Draws` record, and the containers and files that become one."""
