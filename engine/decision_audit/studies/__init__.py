"""The paper's own experiments on any data, split into parts that can run anywhere and in any order."""
