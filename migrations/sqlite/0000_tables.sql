CREATE TABLE `audit` (
	`tenant_id` text NOT NULL,
	`number` integer NOT NULL,
	`at` integer NOT NULL,
	`actor` text NOT NULL,
	`action` text NOT NULL,
	`outcome` text NOT NULL,
	`detail` text NOT NULL,
	PRIMARY KEY(`tenant_id`, `number`),
	FOREIGN KEY (`tenant_id`) REFERENCES `tenants`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `blobs` (
	`tenant_id` text NOT NULL,
	`digest` text NOT NULL,
	`size` integer NOT NULL,
	`bytes` blob NOT NULL,
	PRIMARY KEY(`tenant_id`, `digest`),
	FOREIGN KEY (`tenant_id`) REFERENCES `tenants`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `channels` (
	`tenant_id` text NOT NULL,
	`name` text NOT NULL,
	`release` integer,
	`include` text,
	`public` integer NOT NULL,
	`tools` integer NOT NULL,
	`prompts` integer NOT NULL,
	`changed_at` integer NOT NULL,
	PRIMARY KEY(`tenant_id`, `name`),
	FOREIGN KEY (`tenant_id`) REFERENCES `tenants`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `grants` (
	`id` text PRIMARY KEY NOT NULL,
	`tenant_id` text NOT NULL,
	`parent_id` text NOT NULL,
	`granted_by` text NOT NULL,
	`client_id` text NOT NULL,
	`client_name` text NOT NULL,
	`resource` text NOT NULL,
	`channels` text,
	`expires_at` integer NOT NULL,
	`created_at` integer NOT NULL,
	FOREIGN KEY (`tenant_id`) REFERENCES `tenants`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `grants_by_tenant` ON `grants` (`tenant_id`);--> statement-breakpoint
CREATE TABLE `placements` (
	`tenant_id` text NOT NULL,
	`path` text NOT NULL,
	`from_release` integer NOT NULL,
	`until_release` integer,
	`digest` text NOT NULL,
	`root` text NOT NULL,
	`source` text NOT NULL,
	`listed` integer NOT NULL,
	PRIMARY KEY(`tenant_id`, `path`, `from_release`),
	FOREIGN KEY (`tenant_id`) REFERENCES `tenants`(`id`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`tenant_id`,`digest`,`path`) REFERENCES `versions`(`tenant_id`,`digest`,`path`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE INDEX `placements_by_version` ON `placements` (`tenant_id`,`digest`,`path`);--> statement-breakpoint
CREATE INDEX `placements_by_from` ON `placements` (`tenant_id`,`from_release`);--> statement-breakpoint
CREATE INDEX `placements_by_until` ON `placements` (`tenant_id`,`until_release`) WHERE until_release is not null;--> statement-breakpoint
CREATE TABLE `publishers` (
	`id` text PRIMARY KEY NOT NULL,
	`tenant_id` text NOT NULL,
	`name` text NOT NULL,
	`system` text NOT NULL,
	`issuer` text NOT NULL,
	`repository_id` text NOT NULL,
	`owner_id` text NOT NULL,
	`ref` text,
	`environment` text,
	`source` text NOT NULL,
	`prefix` text,
	`created_at` integer NOT NULL,
	FOREIGN KEY (`tenant_id`) REFERENCES `tenants`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `publishers_by_tenant` ON `publishers` (`tenant_id`);--> statement-breakpoint
CREATE TABLE `records` (
	`kind` text NOT NULL,
	`id` text NOT NULL,
	`tenant_id` text,
	`value` text NOT NULL,
	`expires_at` integer,
	PRIMARY KEY(`kind`, `id`),
	FOREIGN KEY (`tenant_id`) REFERENCES `tenants`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `records_by_expiry` ON `records` (`expires_at`);--> statement-breakpoint
CREATE TABLE `releases` (
	`tenant_id` text NOT NULL,
	`number` integer NOT NULL,
	`created_at` integer NOT NULL,
	`actor` text NOT NULL,
	`message` text,
	`source` text,
	`commit` text,
	`provenance` text,
	`added` integer NOT NULL,
	`updated` integer NOT NULL,
	`removed` integer NOT NULL,
	`purged` integer NOT NULL,
	PRIMARY KEY(`tenant_id`, `number`),
	FOREIGN KEY (`tenant_id`) REFERENCES `tenants`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `role_mappings` (
	`id` text PRIMARY KEY NOT NULL,
	`tenant_id` text NOT NULL,
	`match` text NOT NULL,
	`value` text NOT NULL,
	`role` text NOT NULL,
	`channels` text,
	`created_at` integer NOT NULL,
	FOREIGN KEY (`tenant_id`) REFERENCES `tenants`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `role_mappings_by_tenant` ON `role_mappings` (`tenant_id`);--> statement-breakpoint
CREATE INDEX `role_mappings_by_value` ON `role_mappings` (`value`);--> statement-breakpoint
CREATE TABLE `tenants` (
	`id` text PRIMARY KEY NOT NULL,
	`slug` text NOT NULL,
	`visibility` text NOT NULL,
	`default_channel` text NOT NULL,
	`instructions` text NOT NULL,
	`cache` text NOT NULL,
	`quota` text NOT NULL,
	`refuse_suspicious` integer NOT NULL,
	`created_at` integer NOT NULL,
	`head` integer NOT NULL,
	`revision` integer NOT NULL,
	`access_revision` integer NOT NULL,
	`sweeps` integer NOT NULL,
	`stored_bytes` integer NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `tenants_slug_unique` ON `tenants` (`slug`);--> statement-breakpoint
CREATE TABLE `tokens` (
	`id` text PRIMARY KEY NOT NULL,
	`tenant_id` text NOT NULL,
	`hash` text NOT NULL,
	`name` text NOT NULL,
	`role` text NOT NULL,
	`channels` text,
	`source` text,
	`prefix` text,
	`expires_at` integer,
	`created_at` integer NOT NULL,
	`parent_id` text,
	`provenance` text,
	FOREIGN KEY (`tenant_id`) REFERENCES `tenants`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE UNIQUE INDEX `tokens_hash_unique` ON `tokens` (`hash`);--> statement-breakpoint
CREATE INDEX `tokens_by_tenant` ON `tokens` (`tenant_id`);--> statement-breakpoint
CREATE TABLE `usage` (
	`tenant_id` text NOT NULL,
	`day` text NOT NULL,
	`skill` text NOT NULL,
	`client` text NOT NULL,
	`loads` integer NOT NULL,
	`reads` integer NOT NULL,
	`downloads` integer NOT NULL,
	PRIMARY KEY(`tenant_id`, `day`, `skill`, `client`),
	FOREIGN KEY (`tenant_id`) REFERENCES `tenants`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `versions` (
	`tenant_id` text NOT NULL,
	`digest` text NOT NULL,
	`path` text NOT NULL,
	`name` text NOT NULL,
	`description` text NOT NULL,
	`files` text NOT NULL,
	`entry` text NOT NULL,
	`problems` text NOT NULL,
	PRIMARY KEY(`tenant_id`, `digest`, `path`),
	FOREIGN KEY (`tenant_id`) REFERENCES `tenants`(`id`) ON UPDATE no action ON DELETE cascade
);
