"""Publishing with IAM authorisation: applications invoke this function directly, without a key or API Gateway."""
