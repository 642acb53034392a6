"""What the native call path needs to know of Dynamo and its generated code."""
