"""What recall is timed against. As a script, it serves the database that it is given over MCP."""

import json
import sys

import apsw


class Baseline:
    def __init__(self, path):
        self.connection = apsw.Connection(str(path))

    def fill(self, texts):
        with self.connection:
            self.connection.execute(
                "CREATE TABLE note (content TEXT);"
                "CREATE VIRTUAL TABLE words USING fts5(content, content=note, tokenize=trigram)"
            )
            self.connection.executemany("INSERT INTO note VALUES (?)", zip(texts))
            self.connection.execute("INSERT INTO words (words) VALUES ('rebuild')")

    def recall(self, query):
        words = [word for word in query.replace('"', " ").split() if len(word) >= 3]
        match = " OR ".join(f'"{word}"' for word in words)
        ranked = "SELECT rowid, content FROM words WHERE words MATCH ? ORDER BY rank LIMIT 50"
        scan = "SELECT rowid, content FROM note WHERE content LIKE ? LIMIT 50"
        return [
            *self.connection.execute(ranked, (match,)),
            *self.connection.execute(scan, (f"%{query}%",)),
        ]


if __name__ == "__main__":
    from mcp.server.mcpserver import MCPServer

    server, baseline = MCPServer("baseline", log_level="ERROR"), Baseline(sys.argv[1])

    @server.tool(structured_output=False)
    async def recall(query: str) -> str:
        return json.dumps(baseline.recall(query)[:12])

    server.run()
