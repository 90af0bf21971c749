"""The health of endpoints, and the notifications and operational events that report it."""
