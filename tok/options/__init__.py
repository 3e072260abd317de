"""Every option, declared once for Python, the command line, the app and the stored records."""
