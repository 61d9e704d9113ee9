version: 1
concurrency: 1
