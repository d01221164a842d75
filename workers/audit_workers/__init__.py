"""Runs jobs: `worker` claims one, `attempt` sees it through, and `child` isolates its computation."""
