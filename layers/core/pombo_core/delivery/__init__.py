"""Delivers events to endpoints. Start with `dispatch/pipeline.py`.

A *task* is one attempt, yet to be made, to deliver one event to one endpoint. Until a dispatcher turns it into an
`Attempt`, it is stored in one of these:

| storage           | when                                                     | module           |
| ----------------- | -------------------------------------------------------- | ---------------- |
| a delivery queue  | it is due within 15 minutes, the maximum SQS delay       | `queues`         |
| a timer's rows    | it is due later                                          | `timer_store`    |
| a backlog         | its endpoint is paused, or far behind its rate limit     | `backlog_store`  |
| an ordering group | an earlier event with its ordering key is unfinished     | `ordering_store` |
| an inbox          | its endpoint's consumer pulls events through the API     | `inbox_store`    |

A *manual* task is a test or a replay that a user requested (`manual_sends`).
"""
