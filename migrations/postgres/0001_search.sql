-- English stems with no stop words: a skill may be named "do" or "it".
CREATE TEXT SEARCH DICTIONARY skill_stems (TEMPLATE = snowball, LANGUAGE = english);
--> statement-breakpoint
CREATE TEXT SEARCH CONFIGURATION skill_words (COPY = simple);
--> statement-breakpoint
ALTER TEXT SEARCH CONFIGURATION skill_words ALTER MAPPING FOR asciiword WITH skill_stems;
--> statement-breakpoint
CREATE TABLE search (
	tenant_id text COLLATE "C" NOT NULL,
	digest text COLLATE "C" NOT NULL,
	path text COLLATE "C" NOT NULL,
	words tsvector NOT NULL,
	PRIMARY KEY (tenant_id, digest, path),
	FOREIGN KEY (tenant_id, digest, path) REFERENCES versions (tenant_id, digest, path) ON DELETE CASCADE
);
--> statement-breakpoint
CREATE INDEX search_by_words ON search USING gin (words);
