-- Each tenant's newest change, numbered across tenants: "what changed since n?" costs the same however many there are.
CREATE TABLE tenant_changes (
	tenant_id text COLLATE "C" PRIMARY KEY,
	-- Null once the tenant is deleted.
	revision bigint,
	number bigint GENERATED ALWAYS AS IDENTITY UNIQUE
);
--> statement-breakpoint
CREATE FUNCTION announce_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	-- Held until the commit, so numbers become visible in order and a reader can't pass one that is yet to show.
	PERFORM pg_advisory_xact_lock(hashtext('skilldepot changes'));
	INSERT INTO tenant_changes (tenant_id, revision) VALUES (OLD.id, NEW.revision)
		ON CONFLICT (tenant_id) DO UPDATE SET revision = excluded.revision, number = DEFAULT;
	NOTIFY tenant_changes;
	RETURN NULL;
END $$;
--> statement-breakpoint
-- Deferred, so that the lock is held only while committing.
CREATE CONSTRAINT TRIGGER tenant_changed AFTER UPDATE OF revision OR DELETE ON tenants
	DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION announce_change();
