cpdef bint may_declare(bytes head, media_type)
