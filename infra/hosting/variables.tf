variable "name" {
  type = string
}

variable "domain" {
  type = object({ name = string, zone_id = string })
}
