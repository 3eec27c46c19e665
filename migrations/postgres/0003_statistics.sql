-- With statistics, a tenant that they have not seen yet counts as having no rows. Every index that starts with
-- tenant_id then looks as good as the right one, and that tenant's first large upload takes quadratic time.
ALTER TABLE blobs ALTER COLUMN tenant_id SET STATISTICS 0;
--> statement-breakpoint
ALTER TABLE versions ALTER COLUMN tenant_id SET STATISTICS 0;
--> statement-breakpoint
ALTER TABLE placements ALTER COLUMN tenant_id SET STATISTICS 0;
--> statement-breakpoint
ALTER TABLE search ALTER COLUMN tenant_id SET STATISTICS 0;
