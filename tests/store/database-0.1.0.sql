-- A dump of a database that onhand 0.1.0 wrote. Never edit it.
PRAGMA user_version = 4;
BEGIN TRANSACTION;
CREATE TABLE conversations (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        title TEXT NOT NULL,
        updated REAL NOT NULL DEFAULT 0,
        tools INTEGER NOT NULL DEFAULT 1,
        sent_to TEXT NOT NULL DEFAULT ''
    );
INSERT INTO "conversations" VALUES(1,'What''s 23% of 890?',1.79908130902063226699e+09,1,'');
INSERT INTO "conversations" VALUES(3,'Doors',1.79908130905389833454e+09,1,'');
INSERT INTO "conversations" VALUES(4,'Größe 青岛 🙂 A second line',1.79908130907512974743e+09,0,'https://models.example/v1');
INSERT INTO "conversations" VALUES(5,'Write some code',1.79908130907821750639e+09,1,'');
CREATE TABLE messages (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
        folded TEXT NOT NULL,  -- the text in lower case, for searching
        message TEXT NOT NULL,  -- as the OpenAI API writes it
        details TEXT NOT NULL
    );
INSERT INTO "messages" VALUES(1,1,'what''s 23% of 890?','{"role": "user", "content": "What''s 23% of 890?"}','{}');
INSERT INTO "messages" VALUES(2,1,'','{"role": "assistant", "content": "", "tool_calls": [{"id": "call_9a15be6f7655e676", "type": "function", "function": {"name": "calculator", "arguments": "{\"expression\": \"23% of 890\"}"}}]}','{}');
INSERT INTO "messages" VALUES(3,1,'','{"role": "tool", "content": "23% of 890 = 204.7", "tool_call_id": "call_9a15be6f7655e676"}','{"success": true, "denied": false, "duration_ms": 2.5}');
INSERT INTO "messages" VALUES(4,1,'it is 204.7.','{"role": "assistant", "content": "It is 204.7."}','{"ending": "stop"}');
INSERT INTO "messages" VALUES(5,1,'and 1/0, and 2^8?','{"role": "user", "content": "And 1/0, and 2^8?"}','{}');
INSERT INTO "messages" VALUES(6,1,'','{"role": "assistant", "content": "", "tool_calls": [{"id": "call_9506806772b35eb5", "type": "function", "function": {"name": "calculator", "arguments": "{\"expression\": \"1/0\"}"}}, {"id": "call_1c897d354ccda763", "type": "function", "function": {"name": "calculator", "arguments": "{\"expression\": \"2^8\"}"}}]}','{}');
INSERT INTO "messages" VALUES(7,1,'','{"role": "tool", "content": "Error: Division by zero.", "tool_call_id": "call_9506806772b35eb5"}','{"success": false, "denied": false, "duration_ms": 0.5}');
INSERT INTO "messages" VALUES(8,1,'','{"role": "tool", "content": "2^8 = 256", "tool_call_id": "call_1c897d354ccda763"}','{"success": true, "denied": false, "duration_ms": 0.6}');
INSERT INTO "messages" VALUES(9,1,'the first has no value, and the second is 256.','{"role": "assistant", "content": "The first has no value, and the second is 256."}','{"ending": "stop"}');
INSERT INTO "messages" VALUES(12,3,'unlock the back door','{"role": "user", "content": "Unlock the back door"}','{}');
INSERT INTO "messages" VALUES(13,3,'','{"role": "assistant", "content": "", "tool_calls": [{"id": "call_114bf63baefb14bb", "type": "function", "function": {"name": "unlock_door", "arguments": "{\"door\": \"back\"}"}}]}','{}');
INSERT INTO "messages" VALUES(14,3,'','{"role": "tool", "content": "Error: Permission denied: unlock_door was not run.", "tool_call_id": "call_114bf63baefb14bb"}','{"success": false, "denied": true, "duration_ms": 0.0}');
INSERT INTO "messages" VALUES(15,3,'i was not allowed to.','{"role": "assistant", "content": "I was not allowed to."}','{"ending": "stop"}');
INSERT INTO "messages" VALUES(16,3,'unlock the front door','{"role": "user", "content": "Unlock the front door"}','{}');
INSERT INTO "messages" VALUES(17,3,'','{"role": "assistant", "content": "", "tool_calls": [{"id": "call_4e34222771d0d70d", "type": "function", "function": {"name": "unlock_door", "arguments": "{\"door\": \"front\"}"}}]}','{}');
INSERT INTO "messages" VALUES(18,3,'','{"role": "tool", "content": "unlocked", "tool_call_id": "call_4e34222771d0d70d"}','{"success": true, "denied": false, "duration_ms": 0.5}');
INSERT INTO "messages" VALUES(19,3,'it is unlocked.','{"role": "assistant", "content": "It is unlocked."}','{"ending": "stop"}');
INSERT INTO "messages" VALUES(20,4,'grösse 青岛 🙂
a second line','{"role": "user", "content": "Gr\u00f6\u00dfe \u9752\u5c9b \ud83d\ude42\nA second line"}','{}');
INSERT INTO "messages" VALUES(21,4,'grüsse, 你好, привет.','{"role": "assistant", "content": "Gr\u00fc\u00dfe, \u4f60\u597d, \u043f\u0440\u0438\u0432\u0435\u0442.", "reasoning_content": "A greeting in three scripts."}','{"notices": ["The oldest turns were left out."], "ending": "stop"}');
INSERT INTO "messages" VALUES(22,4,'again','{"role": "user", "content": "Again"}','{}');
INSERT INTO "messages" VALUES(23,4,'','{"role": "assistant", "content": ""}','{"ending": "error", "error": "The script has run out: reply number 1 was asked for."}');
INSERT INTO "messages" VALUES(24,5,'write some code','{"role": "user", "content": "Write some code"}','{}');
INSERT INTO "messages" VALUES(25,5,'```python
print(','{"role": "assistant", "content": "```python\nprint("}','{"ending": "cancelled"}');
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "settings" VALUES('token','"an-example-token"');
INSERT INTO "settings" VALUES('tool.file/unlock_door.trusted','true');
INSERT INTO "settings" VALUES('model','"acme/small:Q4_0"');
INSERT INTO "settings" VALUES('system','"Be brief."');
INSERT INTO "settings" VALUES('temperature','0.25');
INSERT INTO "settings" VALUES('max_rounds','4');
INSERT INTO "settings" VALUES('max_tool_calls','9');
INSERT INTO "settings" VALUES('search_provider','"brave"');
INSERT INTO "settings" VALUES('search_url','"https://find.example"');
INSERT INTO "settings" VALUES('search_key_env','"MY_SEARCH_KEY"');
INSERT INTO "settings" VALUES('remote_url','"https://models.example/v1"');
INSERT INTO "settings" VALUES('remote_model','"large"');
INSERT INTO "settings" VALUES('remote_key_env','"MY_MODEL_KEY"');
INSERT INTO "settings" VALUES('tool.get_current_datetime.enabled','false');
INSERT INTO "settings" VALUES('tool.file/open_window.enabled','false');
INSERT INTO "settings" VALUES('tool.mcp/f2533cf47475/erase.enabled','false');
INSERT INTO "settings" VALUES('tool.web_search.enabled','true');
INSERT INTO "settings" VALUES('tool.read_url.enabled','true');
INSERT INTO "settings" VALUES('tool.read_url.trusted','true');
INSERT INTO "settings" VALUES('server.f2533cf47475.trusted','true');
INSERT INTO "settings" VALUES('tool.mcp/f2533cf47475/calculator.trusted','true');
INSERT INTO "settings" VALUES('tool.mcp/f2533cf47475/notes.trusted','true');
INSERT INTO "settings" VALUES('tool.mcp/f2533cf47475/erase.trusted','true');
CREATE INDEX messages_by_conversation ON messages (conversation);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('conversations',5);
INSERT INTO "sqlite_sequence" VALUES('messages',25);
COMMIT;
