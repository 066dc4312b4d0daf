"""OpenAI's Chat Completions API, over a parser's JSON tasks."""
