-- Gives each version the integer key that FTS5 needs.
CREATE TABLE `search_rows` (
	`id` integer PRIMARY KEY,
	`tenant_id` text NOT NULL,
	`digest` text NOT NULL,
	`path` text NOT NULL,
	UNIQUE (`tenant_id`, `digest`, `path`),
	FOREIGN KEY (`tenant_id`, `digest`, `path`) REFERENCES `versions` (`tenant_id`, `digest`, `path`) ON DELETE CASCADE
);
--> statement-breakpoint
CREATE VIRTUAL TABLE `search` USING fts5(
	tenant, name, description, body,
	content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2'
);
--> statement-breakpoint
CREATE TRIGGER `search_rows_deleted` AFTER DELETE ON `search_rows` BEGIN
	DELETE FROM `search` WHERE rowid = old.id;
END;
