"""What people align text for: one module a job."""
