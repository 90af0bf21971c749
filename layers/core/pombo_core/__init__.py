"""The server's logic, with one package per feature. The Lambda functions are thin handlers over it."""
