CREATE TABLE "audit" (
	"tenant_id" text COLLATE "C" NOT NULL,
	"number" bigint NOT NULL,
	"at" bigint NOT NULL,
	"actor" text COLLATE "C" NOT NULL,
	"action" text COLLATE "C" NOT NULL,
	"outcome" text COLLATE "C" NOT NULL,
	"detail" text NOT NULL,
	CONSTRAINT "audit_pkey" PRIMARY KEY("tenant_id","number")
);
--> statement-breakpoint
CREATE TABLE "blobs" (
	"tenant_id" text COLLATE "C" NOT NULL,
	"digest" text COLLATE "C" NOT NULL,
	"size" bigint NOT NULL,
	"bytes" "bytea" NOT NULL,
	CONSTRAINT "blobs_pkey" PRIMARY KEY("tenant_id","digest")
);
--> statement-breakpoint
CREATE TABLE "channels" (
	"tenant_id" text COLLATE "C" NOT NULL,
	"name" text COLLATE "C" NOT NULL,
	"release" bigint,
	"include" text,
	"public" boolean NOT NULL,
	"tools" boolean NOT NULL,
	"prompts" boolean NOT NULL,
	"changed_at" bigint NOT NULL,
	CONSTRAINT "channels_pkey" PRIMARY KEY("tenant_id","name")
);
--> statement-breakpoint
CREATE TABLE "grants" (
	"id" text COLLATE "C" PRIMARY KEY NOT NULL,
	"tenant_id" text COLLATE "C" NOT NULL,
	"parent_id" text COLLATE "C" NOT NULL,
	"granted_by" text COLLATE "C" NOT NULL,
	"client_id" text COLLATE "C" NOT NULL,
	"client_name" text COLLATE "C" NOT NULL,
	"resource" text COLLATE "C" NOT NULL,
	"channels" text,
	"expires_at" bigint NOT NULL,
	"created_at" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "placements" (
	"tenant_id" text COLLATE "C" NOT NULL,
	"path" text COLLATE "C" NOT NULL,
	"from_release" bigint NOT NULL,
	"until_release" bigint,
	"digest" text COLLATE "C" NOT NULL,
	"root" text COLLATE "C" NOT NULL,
	"source" text COLLATE "C" NOT NULL,
	"listed" boolean NOT NULL,
	CONSTRAINT "placements_pkey" PRIMARY KEY("tenant_id","path","from_release")
);
--> statement-breakpoint
CREATE TABLE "publishers" (
	"id" text COLLATE "C" PRIMARY KEY NOT NULL,
	"tenant_id" text COLLATE "C" NOT NULL,
	"name" text COLLATE "C" NOT NULL,
	"system" text COLLATE "C" NOT NULL,
	"issuer" text COLLATE "C" NOT NULL,
	"repository_id" text COLLATE "C" NOT NULL,
	"owner_id" text COLLATE "C" NOT NULL,
	"ref" text COLLATE "C",
	"environment" text COLLATE "C",
	"source" text COLLATE "C" NOT NULL,
	"prefix" text COLLATE "C",
	"created_at" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "records" (
	"kind" text COLLATE "C" NOT NULL,
	"id" text COLLATE "C" NOT NULL,
	"tenant_id" text COLLATE "C",
	"value" text NOT NULL,
	"expires_at" bigint,
	CONSTRAINT "records_pkey" PRIMARY KEY("kind","id")
);
--> statement-breakpoint
CREATE TABLE "releases" (
	"tenant_id" text COLLATE "C" NOT NULL,
	"number" bigint NOT NULL,
	"created_at" bigint NOT NULL,
	"actor" text COLLATE "C" NOT NULL,
	"message" text COLLATE "C",
	"source" text COLLATE "C",
	"commit" text COLLATE "C",
	"provenance" text,
	"added" bigint NOT NULL,
	"updated" bigint NOT NULL,
	"removed" bigint NOT NULL,
	"purged" boolean NOT NULL,
	CONSTRAINT "releases_pkey" PRIMARY KEY("tenant_id","number")
);
--> statement-breakpoint
CREATE TABLE "role_mappings" (
	"id" text COLLATE "C" PRIMARY KEY NOT NULL,
	"tenant_id" text COLLATE "C" NOT NULL,
	"match" text COLLATE "C" NOT NULL,
	"value" text COLLATE "C" NOT NULL,
	"role" text COLLATE "C" NOT NULL,
	"channels" text,
	"created_at" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tenants" (
	"id" text COLLATE "C" PRIMARY KEY NOT NULL,
	"slug" text COLLATE "C" NOT NULL,
	"visibility" text COLLATE "C" NOT NULL,
	"default_channel" text COLLATE "C" NOT NULL,
	"instructions" text COLLATE "C" NOT NULL,
	"cache" text NOT NULL,
	"quota" text NOT NULL,
	"refuse_suspicious" boolean NOT NULL,
	"created_at" bigint NOT NULL,
	"head" bigint NOT NULL,
	"revision" bigint NOT NULL,
	"access_revision" bigint NOT NULL,
	"sweeps" bigint NOT NULL,
	"stored_bytes" bigint NOT NULL,
	CONSTRAINT "tenants_slug_unique" UNIQUE("slug")
);
--> statement-breakpoint
CREATE TABLE "tokens" (
	"id" text COLLATE "C" PRIMARY KEY NOT NULL,
	"tenant_id" text COLLATE "C" NOT NULL,
	"hash" text COLLATE "C" NOT NULL,
	"name" text COLLATE "C" NOT NULL,
	"role" text COLLATE "C" NOT NULL,
	"channels" text,
	"source" text COLLATE "C",
	"prefix" text COLLATE "C",
	"expires_at" bigint,
	"created_at" bigint NOT NULL,
	"parent_id" text COLLATE "C",
	"provenance" text,
	CONSTRAINT "tokens_hash_unique" UNIQUE("hash")
);
--> statement-breakpoint
CREATE TABLE "usage" (
	"tenant_id" text COLLATE "C" NOT NULL,
	"day" text COLLATE "C" NOT NULL,
	"skill" text COLLATE "C" NOT NULL,
	"client" text COLLATE "C" NOT NULL,
	"loads" bigint NOT NULL,
	"reads" bigint NOT NULL,
	"downloads" bigint NOT NULL,
	CONSTRAINT "usage_pkey" PRIMARY KEY("tenant_id","day","skill","client")
);
--> statement-breakpoint
CREATE TABLE "versions" (
	"tenant_id" text COLLATE "C" NOT NULL,
	"digest" text COLLATE "C" NOT NULL,
	"path" text COLLATE "C" NOT NULL,
	"name" text COLLATE "C" NOT NULL,
	"description" text COLLATE "C" NOT NULL,
	"files" text NOT NULL,
	"entry" text COLLATE "C" NOT NULL,
	"problems" text NOT NULL,
	CONSTRAINT "versions_pkey" PRIMARY KEY("tenant_id","digest","path")
);
--> statement-breakpoint
ALTER TABLE "audit" ADD CONSTRAINT "audit_tenant_id_tenants_id_fk" FOREIGN KEY ("tenant_id") REFERENCES "public"."tenants"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "blobs" ADD CONSTRAINT "blobs_tenant_id_tenants_id_fk" FOREIGN KEY ("tenant_id") REFERENCES "public"."tenants"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "channels" ADD CONSTRAINT "channels_tenant_id_tenants_id_fk" FOREIGN KEY ("tenant_id") REFERENCES "public"."tenants"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "grants" ADD CONSTRAINT "grants_tenant_id_tenants_id_fk" FOREIGN KEY ("tenant_id") REFERENCES "public"."tenants"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "placements" ADD CONSTRAINT "placements_tenant_id_tenants_id_fk" FOREIGN KEY ("tenant_id") REFERENCES "public"."tenants"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "placements" ADD CONSTRAINT "placements_version" FOREIGN KEY ("tenant_id","digest","path") REFERENCES "public"."versions"("tenant_id","digest","path") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "publishers" ADD CONSTRAINT "publishers_tenant_id_tenants_id_fk" FOREIGN KEY ("tenant_id") REFERENCES "public"."tenants"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "records" ADD CONSTRAINT "records_tenant_id_tenants_id_fk" FOREIGN KEY ("tenant_id") REFERENCES "public"."tenants"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "releases" ADD CONSTRAINT "releases_tenant_id_tenants_id_fk" FOREIGN KEY ("tenant_id") REFERENCES "public"."tenants"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "role_mappings" ADD CONSTRAINT "role_mappings_tenant_id_tenants_id_fk" FOREIGN KEY ("tenant_id") REFERENCES "public"."tenants"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tokens" ADD CONSTRAINT "tokens_tenant_id_tenants_id_fk" FOREIGN KEY ("tenant_id") REFERENCES "public"."tenants"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "usage" ADD CONSTRAINT "usage_tenant_id_tenants_id_fk" FOREIGN KEY ("tenant_id") REFERENCES "public"."tenants"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "versions" ADD CONSTRAINT "versions_tenant_id_tenants_id_fk" FOREIGN KEY ("tenant_id") REFERENCES "public"."tenants"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "grants_by_tenant" ON "grants" USING btree ("tenant_id");--> statement-breakpoint
CREATE INDEX "placements_by_version" ON "placements" USING btree ("tenant_id","digest","path");--> statement-breakpoint
CREATE INDEX "placements_by_from" ON "placements" USING btree ("tenant_id","from_release");--> statement-breakpoint
CREATE INDEX "placements_by_until" ON "placements" USING btree ("tenant_id","until_release") WHERE until_release is not null;--> statement-breakpoint
CREATE INDEX "publishers_by_tenant" ON "publishers" USING btree ("tenant_id");--> statement-breakpoint
CREATE INDEX "records_by_expiry" ON "records" USING btree ("expires_at");--> statement-breakpoint
CREATE INDEX "role_mappings_by_tenant" ON "role_mappings" USING btree ("tenant_id");--> statement-breakpoint
CREATE INDEX "role_mappings_by_value" ON "role_mappings" USING btree ("value");--> statement-breakpoint
CREATE INDEX "tokens_by_tenant" ON "tokens" USING btree ("tenant_id");