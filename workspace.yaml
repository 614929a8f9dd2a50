load_from:
  - python_module:
      module_name: everytab_assets.definitions
      location_name: everytab
