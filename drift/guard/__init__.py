"""The verdict on what an agent is about to do. The hook imports this, so it stays light."""
